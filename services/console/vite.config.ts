import { defineConfig } from "vite";

export default defineConfig({
  // Relative addresses let a proxy serve the console under any path.
  base: "./",
  // Its main file has other packages built in, whose licences would then be missing from the list.
  resolve: { alias: { "react-diff-view": "react-diff-view/esm/index.js" } },
  build: {
    outDir: "../../dist/console",
    emptyOutDir: true,
    // The content security policy allows no `data:` address.
    assetsInlineLimit: 0,
    // The bundle holds other people's code and a font, whose notices must travel with it.
    license: { fileName: "licenses.md" },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1400,
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
});
