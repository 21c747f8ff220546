import { removeSandbox } from "./instance.js";

console.log((await removeSandbox()) ? "The sandbox has stopped." : "No sandbox is running.");
