import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

// A build empties dist. public/.gitkeep puts back the file that lets Go embed it in a fresh clone.
export default defineConfig({
  plugins: [react(), tailwindcss()],
  // The window's page is at wails://, where the reload socket can't infer its address.
  server: { host: "127.0.0.1", hmr: { host: "127.0.0.1", protocol: "ws" } },
  worker: { format: "es" },
  build: { reportCompressedSize: false },
  test: { include: ["src/**/*.test.{ts,tsx}"] },
});
