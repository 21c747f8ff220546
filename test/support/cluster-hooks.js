// Mocha loads this file for every run, so it imports nothing: unit tests start no cluster and pay for none.
const cleanUps = [];

export function afterRun(cleanUp) {
  cleanUps.push(cleanUp);
}

export const mochaHooks = {
  beforeAll() {
    // Left to itself, Node would die of these without running the exit handler that ends the control plane.
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
  },
  async afterAll() {
    while (cleanUps.length > 0) await cleanUps.pop()();
  },
};
