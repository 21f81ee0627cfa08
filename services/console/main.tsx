// This must run before any module that builds a schema.
import "./jitless.ts";
import { createRoot } from "react-dom/client";
import { App } from "./app.tsx";
import "./styles/index.css";

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
