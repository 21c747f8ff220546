/** A failure that the user can fix. Its message says all there is to say, so it is shown with no stack trace. */
export class UserError extends Error {}

/** The API server answered, and the answer was no. */
export class ApiError extends UserError {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
