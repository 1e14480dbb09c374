// The inputs that an operation offers to a whitelist.
import type { Location, RequestBody, Scheme, Target } from "../../runtime/descriptor.js";
import type { Media, Operation, OperationParameter, Schema } from "../../spec/types.js";
import type { Reporter } from "../reporter.js";
import { offeredBody } from "./offered-body.js";

/** A parameter, or the whole body. */
export interface Slot {
  target: Target;
  location: Location;
  name: string;
  required: boolean;
  schema: Schema;
  description: string | undefined;
  /** A parameter's own. */
  example?: OperationParameter["example"];
}

export interface OfferedBody extends Slot {
  kind: RequestBody["kind"];
  mediaType: string;
  encoding: Media["encoding"];
  isChanges: boolean;
}

export interface Offer {
  parameters: (Slot & OperationParameter)[];
  /** Parameters that are never arguments: credentials, configured headers, and those that HTTP itself sets. */
  withheld: OperationParameter[];
  body: OfferedBody | undefined;
}

const PROTOCOL_HEADERS =
  /^(accept|accept-encoding|authorization|connection|content-(type|length|encoding)|cookie|expect|host|keep-alive|proxy-authorization|te|trailer|transfer-encoding|upgrade|x-http-method(-override)?|x-method-override)$/i;

export const sameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** Only a header's name ignores case. */
export const isNamed = (slot: Slot, name: string) =>
  slot.location === "header" ? sameName(slot.name, name) : slot.name === name;

export const slotsOf = ({ parameters, body }: Offer): Slot[] => (body ? [...parameters, body] : parameters);

export interface OfferOptions {
  contentType?: string | undefined;
  /** Headers that the whitelist sets. */
  headers?: string[];
  schemes?: Scheme[];
}

export function offerOf(
  operation: Operation,
  { contentType, headers = [], schemes = [] }: OfferOptions,
  report: Reporter,
): Offer {
  const isWithheld = (parameter: OperationParameter) =>
    (parameter.in === "header" &&
      (PROTOCOL_HEADERS.test(parameter.name) || headers.some((name) => sameName(name, parameter.name)))) ||
    schemes.some(
      (scheme) => scheme.type === "apiKey" && scheme.in === parameter.in && sameName(scheme.name, parameter.name),
    );
  return {
    parameters: operation.parameters
      .filter((parameter) => !isWithheld(parameter))
      .map((parameter) => ({ location: parameter.in, target: [parameter.in, parameter.name], ...parameter })),
    withheld: operation.parameters.filter(isWithheld),
    body: offeredBody(operation, contentType, report),
  };
}
