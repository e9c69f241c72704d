import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./app/App";
import "./design/theme.css";

createRoot(document.getElementById("root") as HTMLElement, {
  onCaughtError: (error) => console.warn(error),
}).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
