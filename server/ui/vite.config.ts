import { defineConfig } from "vite";

export default defineConfig({
  // Relative addresses let a proxy serve the canvas under any path.
  base: "./",
  build: {
    outDir: "dist/app",
    target: ["chrome123", "firefox128", "safari17.5"],
    // The content security policy allows no data URLs.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    // Libraries mark themselves "use client", which means nothing without server rendering.
    rolldownOptions: { onLog: (level, log, show) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : show(level, log)) },
  },
  server: { proxy: { "/api": "http://127.0.0.1:8080" } },
});
