// What a field's name says about its content. Names are matched by whole words, so `tokenizer` is not a token.
import { getOwn } from "./json.js";

export type Sensitivity = "secret" | "personal";

/** `X-API-Key`, `apiKey` and `api_key` all give `x api key` or `api key`. */
export function wordsOf(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, "$1$3 $2$4")
    .replace(/[^A-Za-z\d]+/g, " ")
    .trim()
    .toLowerCase();
}

/** Matches words that end in one of these phrases: the last word of a name says what it holds. */
const endingIn = (phrases: string, suffixes = "") =>
  new RegExp(`(^| )(${phrases.trim().split(/,\s*/).join("|").replaceAll(" ", " ?")})s?( ?\\d)?( (${suffixes}))?$`);

const SECRET = endingIn(
  `password, passwd, pwd, passphrase, passcode, secret, token, credential, authorization, cookie, jwt, otp, totp,
  (api|access|secret|private|signing|encryption|master|license|session|auth|ssh|stream|client) key,
  (api|access|auth|refresh|session|bearer) token, client secret, (recovery|backup|pin|security) code, cvv, cvc,
  connection string, mnemonic, authorization header`,
  "hash|value|plain|plaintext|raw|encrypted|digest|salt|confirmation",
);
/** Tokens that are positions or counts. */
const NOT_SECRET = new RegExp(
  "(^| )(page|next|prev|previous|continuation|continue|pagination|cursor|sync|skip|delta|idempotency|csrf) token$|" +
    "(^| )(max|min|total|input|output|prompt|completion|num|cached) tokens$",
);

const PERSONAL = endingIn(
  `e mail, e mail address(es)?, phone, telephone, (phone|mobile|fax) (number|no), mobile phone, ssn, social security number,
  (tax|national|passport|drivers? licen[cs]e) (id|number), passport, iban, (card|routing|bank account) number,
  date of birth, birth date, birthday, dob, salary, (home|street|postal|billing|shipping|mailing) address,
  ip address, (client|remote|login|sign in) ip, gender, ethnicity, religion`,
  "address",
);

/** Names of switches and counts, which only mention the thing. */
const ABOUT_IT =
  /^(is|has|have|can|use|uses|allow|allows|require|requires|must|should|enable|disable|show|hide|send|notify|include|verify|num|no) /;

/** Whether a field of this name is likely to hold a secret or personal data. */
export function sensitivityOf(name: string): Sensitivity | undefined {
  const words = wordsOf(name);
  if (ABOUT_IT.test(words)) return undefined;
  if (SECRET.test(words) && !NOT_SECRET.test(words)) return "secret";
  return PERSONAL.test(words) ? "personal" : undefined;
}

export const isSecretName = (name: string) => sensitivityOf(name) === "secret";

// Which of the host's values are secret. The lock, the review and masking all ask here. A source is as the whitelist
// or a descriptor has it, so it may be a bare literal.

/** `secret` decides. Otherwise the name of the place counts, and so does that of the variable or context key. */
function isSecret(source: unknown, isSecretPlace: boolean): boolean {
  const secret = getOwn(source, "secret");
  if (typeof secret === "boolean") return secret;
  return isSecretPlace || isSecretName(hostNameOf(source));
}

const hostNameOf = (source: unknown) => String(getOwn(source, "env") ?? getOwn(source, "context") ?? "");

/** A header is there for the API and not for the model, so any hint of a secret counts. */
const SECRET_HEADER =
  /authorization|cookie|key|token|secret|password|jwt|signature|auth(entication)?$|session(-?id)?$/i;

const isSecretHeaderName = (name: string) => SECRET_HEADER.test(name) || isSecretName(name);

export const isSecretHeader = (name: string, source: unknown) => isSecret(source, isSecretHeaderName(name));

/** What APIs call a key that is sent as a parameter. */
const KEY_PARAMETER = /api ?key$|(^| )(app|application|subscription|consumer|developer) ?key$|^(auth|sig|signature)$/;

/**
 * For a bound input or a `where` source. A whitelist does not say where an input goes, so a literal is judged by its
 * name alone, and is digested alike in the lock's entry and its reach.
 */
export function isSecretInput(name: string, source: unknown, location?: string): boolean {
  const last = name.slice(name.lastIndexOf(".") + 1);
  const isHosts = hostNameOf(source) !== "";
  const isHeader = /^x-/i.test(last) || (isHosts && location === "header");
  return isSecret(
    source,
    [name, last].some(isSecretName) ||
      KEY_PARAMETER.test(wordsOf(last)) ||
      (isHeader && isSecretHeaderName(last)) ||
      (isHosts && (location === "cookie" || (location === "query" && /^(key|appid)$/i.test(name)))),
  );
}

export const isSecretPlacement = (placement: { to: readonly string[] }) =>
  isSecretInput(placement.to.slice(1).join("."), placement, placement.to[0]);

export const isSecretFilter = (filter: { path: readonly string[] }) => isSecretInput(filter.path.join("."), filter);

/** Some base URLs, such as a webhook's, hold a key in their path. Only the whitelist can tell. */
export const isSecretUrl = (source: unknown) => getOwn(source, "secret") === true;

const SECRET_PARTS = ["token", "key", "password", "clientSecret", "privateKey", "subjectToken"];

const canBeEmpty = (source: unknown) => (getOwn(source, "value") ?? getOwn(source, "default") ?? source ?? "") === "";

/** An API that takes its key as the user name has a password such as `X`, which anyone may write down. */
const mayBeDummy = (password: unknown) =>
  hostNameOf(password) === "" || getOwn(password, "default") !== undefined || getOwn(password, "secret") === false;

/** A name is ordinary data, unless nothing else proves who is calling. Then it is the key. */
function isOnlyProof(credential: unknown, part: string): boolean {
  if (part === "username") return mayBeDummy(getOwn(credential, "password"));
  const proofs = ["clientSecret", "privateKey", "subjectToken"];
  return part === "clientId" && proofs.every((proof) => canBeEmpty(getOwn(credential, proof)));
}

/** As far as the whitelist tells. Only a call knows whether a password is too short to be a secret. */
export function isSecretPart(credential: unknown, part: string): boolean {
  const source = getOwn(credential, part);
  if (part === "tokenUrl") return isSecretUrl(source);
  return isSecret(source, SECRET_PARTS.includes(part) || isOnlyProof(credential, part));
}

export const isSensitiveName = (name: string) => sensitivityOf(name) !== undefined;
