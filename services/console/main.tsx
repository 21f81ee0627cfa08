// This must run before any module that builds a schema.
import "./jitless.ts";
import { createRoot } from "react-dom/client";
import { finishSignIn } from "./api/sign-in.ts";
import { App } from "./app.tsx";
import "./styles/index.css";

const root = document.getElementById("root");
if (root) void finishSignIn().then(() => createRoot(root).render(<App />));
