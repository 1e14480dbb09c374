export { defineTool, toolFailure } from "./define-tool.js";
export type { Effect, InputJsonSchema, Json, OperationDescriptor, ToolTypes, Validate } from "./descriptor.js";
export { ToolCallError } from "./failure.js";
export { previewRequest, type RequestPreview } from "./operation/preview.js";
export { operationTool } from "./operation/tool.js";
export type { Duration, ToolSpec } from "./tool-spec.js";
export { createToolset } from "./toolset.js";
export type * from "./types.js";
export { type StepFunctions, type Workflow, type WorkflowData, type WorkflowTool, workflowTool } from "./workflow.js";
