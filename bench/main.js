// `npm run bench` runs every case, and `npm run bench -- preview floor` only those.
import { cpus, totalmem } from "node:os";
import { addOns } from "./add-ons.js";
import { devStack } from "./dev-stack.js";
import { startFleet } from "./fleet.js";
import { keeper } from "./keeper.js";
import { limits } from "./limits.js";
import { commands, preview } from "./reads.js";
import { review } from "./review.js";
import { manyPools } from "./many-pools.js";
import { ansible, floor, growth, kubectl, nodePatch, overwrite } from "./up.js";
import { volumes } from "./volumes.js";

const CASES = {
  growth,
  preview,
  commands,
  floor,
  overwrite,
  kubectl,
  ansible,
  nodePatch,
  addOns,
  devStack,
  manyPools,
  limits,
  keeper,
  volumes,
  review,
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES);
const unknown = chosen.filter((name) => !Object.hasOwn(CASES, name));
if (unknown.length > 0) {
  console.error(`There is no case ${unknown.join(", ")}. Take from: ${Object.keys(CASES).join(", ")}.`);
  process.exit(1);
}

console.log(
  `${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`,
);
for (const name of chosen) {
  const fleet = await startFleet();
  await CASES[name](fleet).finally(fleet.stop);
}
