import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vitest/config";

const lazyDescriptors: Plugin = {
  name: "lazy-descriptors",
  enforce: "pre",
  resolveId: (id, importer) =>
    id === "@bufbuild/protobuf/codegenv2" && importer?.includes("/src/gen/")
      ? `${import.meta.dirname}/src/host/descriptors.ts`
      : null,
};

// A build empties dist. public/.gitkeep puts back the file that lets Go embed it in a fresh clone.
export default defineConfig({
  plugins: [react(), tailwindcss(), lazyDescriptors],
  // The window's page is at wails://, where the reload socket can't infer its address.
  server: { host: "127.0.0.1", hmr: { host: "127.0.0.1", protocol: "ws" } },
  worker: { format: "es" },
  build: { reportCompressedSize: false },
  test: { include: ["src/**/*.test.{ts,tsx}"] },
});
