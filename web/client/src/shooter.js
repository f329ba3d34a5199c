// The entry point for shooters; docs/guide/browser-client.md is the manual.

export { Prediction } from "./shooter/prediction.js";
export * from "./shooter/types.js";
