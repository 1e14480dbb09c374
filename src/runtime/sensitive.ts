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

/** A header is there for the API and not for the model, so any hint of a secret counts. */
const SECRET_HEADER = /authorization|cookie|key|token|secret|password/i;

export const isSecretHeader = (name: string, source: unknown) =>
  SECRET_HEADER.test(name) || sensitivityOf(name) === "secret" || getOwn(source, "secret") === true;

/** The keys of a credential that hold its secrets. */
export const SECRET_PARTS = ["token", "key", "username", "password", "clientId", "clientSecret"];

export const isSensitiveName = (name: string) => sensitivityOf(name) !== undefined;
