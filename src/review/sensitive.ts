export * from "../runtime/sensitive.js";
