// The start of a file of each type that a model can be shown.
const latin1 = (text) => Buffer.from(text, "latin1");

export function png(width = 1, size = 0) {
  const header = latin1("\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\0\0\0\0\x01\x08\x02\0\0\0");
  header.writeUInt32BE(width, 16);
  return Buffer.concat([header], Math.max(size, header.length));
}

export const pdf = (content = "") => latin1(`%PDF-1.7\n%\xe2\xe3\n${content}\n%%EOF`);
export const gif = (content = "") => latin1(`GIF89a\x01\0\x01\0\0\0\0${content};`);

export const FILES = {
  "image/png": png(),
  "image/jpeg": latin1("\xff\xd8\xff\xe0\0\x10JFIF\0"),
  "image/gif": gif(),
  "image/webp": latin1("RIFF\x1a\0\0\0WEBPVP8L"),
  "application/pdf": pdf(),
};

/** A reply for `mockApi`. */
export const served = (body, type) => ({ body, headers: { "content-type": type } });
