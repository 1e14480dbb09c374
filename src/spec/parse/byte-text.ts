// UTF-8 as a string with one character for each byte. The punctuation of JSON and YAML is ASCII, so a file's parts can
// be found in that, and only those that are read need be decoded. Decoding all of a file takes as long as splitting it.

const BYTE_ORDER_MARK = /^\xef\xbb\xbf/;
const NOT_ASCII = /[\x80-\xff]/;

export const byteTextOf = (utf8: Buffer) => utf8.toString("latin1").replace(BYTE_ORDER_MARK, "");

export const decoded = (byteText: string) =>
  NOT_ASCII.test(byteText) ? Buffer.from(byteText, "latin1").toString() : byteText;
