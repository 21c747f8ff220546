/** The promise's result, or `late` once the time is up. A read from a hanging disk cannot be called off. */
export async function orAfter<T, Late>(ms: number, late: Late, promise: Promise<T>): Promise<T | Late> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await Promise.race([promise, new Promise<Late>((resolve) => (timer = setTimeout(resolve, ms, late)))]);
  } finally {
    clearTimeout(timer);
  }
}
