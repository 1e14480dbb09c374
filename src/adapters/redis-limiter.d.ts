// The package's main file loads every store that it supports, and with them Node's `cluster`.
declare module "rate-limiter-flexible/lib/RateLimiterRedis.js" {
  export { RateLimiterRedis as default } from "rate-limiter-flexible";
}
