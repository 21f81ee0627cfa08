// This must run before any module that builds a schema.
import "./jitless.ts";
import { createRoot } from "react-dom/client";
import { finishSignIn, takeTokenFromAddress } from "./api/sign-in.ts";
import { App } from "./app.tsx";
import "./styles/index.css";

const root = document.getElementById("root");
// Pasting the address into a tab that is open loads nothing anew.
addEventListener("hashchange", takeTokenFromAddress);
if (root) void Promise.all([finishSignIn(), takeTokenFromAddress()]).then(() => createRoot(root).render(<App />));
