import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

function chromium(): string {
  try {
    return execSync("command -v chromium || command -v chromium-browser || command -v google-chrome")
      .toString()
      .trim();
  } catch {
    throw new Error("The end-to-end tests need chromium on PATH. `make test` installs it.");
  }
}

// The tests run the programs in ../bin, so build those first. Timeouts only catch hangs.
export default defineConfig({
  testDir: "e2e",
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 45_000 },
  forbidOnly: true,
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 45_000,
    screenshot: "only-on-failure",
    launchOptions: { executablePath: chromium() },
  },
});
