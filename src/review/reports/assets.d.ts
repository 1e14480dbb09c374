// The page's script and style sheet, imported as text. `?text` keeps TypeScript from taking the script for a module.
declare module "*.client.js?text" {
  const text: string;
  export default text;
}

declare module "*.css" {
  const text: string;
  export default text;
}
