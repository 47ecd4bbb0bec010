export type Level = "debug" | "info" | "warn" | "error";
export type Fields = Readonly<Record<string, string | number | boolean | undefined>>;
export type Log = (level: Level, message: string, fields?: Fields) => void;

const LEVELS: readonly string[] = ["debug", "info", "warn", "error"];

/** One JSON object a line. Fields are scalars, so that no object with a secret in it is ever logged whole. */
export function jsonLog(write: (line: string) => void, threshold = "info"): Log {
  const least = LEVELS.indexOf(threshold.toLowerCase());
  return (level, message, fields) => {
    if (LEVELS.indexOf(level) < least) return;
    write(
      `${JSON.stringify({ timestamp: new Date().toISOString(), level: level.toUpperCase(), message, ...fields })}\n`,
    );
  };
}

export function withFields(log: Log, common: Fields): Log {
  return (level, message, fields) => log(level, message, { ...common, ...fields });
}
