// Who `pull` asks as. Some APIs show each caller only the part of their spec that it may use.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { planAccess, sourceOf } from "../plan/access.js";
import { assumedSecurity } from "../plan/assumed-security.js";
import { Reporter } from "../plan/reporter.js";
import { CallFailure } from "../runtime/failure.js";
import { type Access, resolveAccess } from "../runtime/http/access.js";
import { isSecretHeader } from "../runtime/sensitive.js";
import { readSource } from "../runtime/sources.js";
import type { Spec } from "../spec/spec.js";
import type { ApiSettings } from "../whitelist/schema.js";

/** The API's `headers`, and the credential of an operation that says nothing of security. */
export class OwnAccess {
  /** Why a request that may have been due a credential went without. */
  lack: string | undefined;
  readonly #api: string;
  readonly #settings: ApiSettings;
  readonly #spec: Spec | undefined;

  constructor(api: string, settings: ApiSettings, spec: Spec | undefined) {
    this.#api = api;
    this.#settings = settings;
    this.#spec = spec;
  }

  /** Undefined for any origin but the API's. */
  readonly at = (origin: string): Access | undefined =>
    this.isAt(origin) ? this.#orLack(() => this.#resolve(origin)) : undefined;

  /** Whether the API is at this origin, and the whitelist has anything to send there. */
  isAt(origin: string): boolean {
    const { baseUrl = this.#spec?.server, auth, headers } = this.#settings;
    if (!baseUrl || !(auth || headers)) return false;
    const base = this.#orLack(() => readSource(sourceOf(baseUrl), {}, "the base URL"));
    return URL.parse(String(base))?.origin === origin;
  }

  #orLack<Value>(read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof CallFailure)) throw error;
      this.lack = String(error.cause);
      return undefined;
    }
  }

  #resolve(origin: string): Access {
    const sources = Object.entries(this.#settings.headers ?? {}).map(
      ([name, given]) => [name, sourceOf(given)] as const,
    );
    // What comes from a call's context is one user's.
    const [skipped] = sources.find(([name, source]) => "context" in source && isSecretHeader(name, source)) ?? [];
    if (skipped) this.lack = `the header ${skipped} comes from a call's context`;
    const headers = Object.fromEntries(sources.filter(([, source]) => !("context" in source)));
    return resolveAccess({ api: this.#api, headers }, this.#credentials(), origin, {});
  }

  #credentials() {
    const spec = this.#spec;
    const faults: Diagnostic[] = [];
    const access = spec && planAccess(spec, this.#settings, new Reporter(faults, () => undefined));
    const isGiven = (name: string) => access?.credentials.get(name);
    const names = access && assumedSecurity(spec, access).find((each) => each.every(isGiven));
    if (!names && this.#settings.auth && (!spec || faults.length > 0))
      this.lack = spec ? "auth does not fit the present spec" : "there is no spec yet that says how to send auth";
    return names?.flatMap((name) => isGiven(name) ?? []) ?? [];
  }
}
