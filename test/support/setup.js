// Runs before each test file. A worker goes on to other files, so this undoes what the file faked.
import { afterAll, vi } from "vitest";

afterAll(() => void vi.useRealTimers().restoreAllMocks().unstubAllEnvs().unstubAllGlobals());
