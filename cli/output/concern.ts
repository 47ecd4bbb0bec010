/** Something is wrong, or it waits for a person, or it waits for a time. The dashboard's page shares this type. */
export interface Concern {
  readonly level: "trouble" | "person" | "timer";
  readonly label: string;
}
