// What a file is, by its first bytes: the types that models can be shown.

const SIGNATURES = {
  "image/png": /^\x89PNG\r\n/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8[79]a/,
  "image/webp": /^RIFF.{4}WEBP/s,
  "application/pdf": /^(\xef\xbb\xbf)?\s*%PDF-/,
};

export type FileType = keyof typeof SIGNATURES;

export function fileTypeOf(bytes: Uint8Array): FileType | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 64));
  return (Object.keys(SIGNATURES) as FileType[]).find((type) => SIGNATURES[type].test(start));
}
