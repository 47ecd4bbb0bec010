/** The SDK waits for ever by default. With these, both tries end well inside a function's time-out. */
export const IMPATIENT = {
  maxAttempts: 2,
  requestHandler: { connectionTimeout: 2000, requestTimeout: 4000, throwOnRequestTimeout: true },
} as const;
