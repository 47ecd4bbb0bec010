/** The config in every artifact. It is checked when it is packaged, so no function loads a schema to read it. */
export const CONFIG_FILE = "baton.config.json";
