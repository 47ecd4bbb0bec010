/** A sink did not take an event. */
export class DeliveryError extends Error {
  override readonly name = "DeliveryError";
  /** How long the sink asked to be left alone, if it did. */
  readonly retryAfterSeconds: number | undefined;

  constructor(message: string, retryAfterSeconds?: number) {
    super(message);
    this.retryAfterSeconds = retryAfterSeconds;
  }
}
