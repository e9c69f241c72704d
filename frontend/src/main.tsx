import { StrictMode } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { App } from "./app/App";
import "./design/theme.css";

const root = createRoot(document.getElementById("root") as HTMLElement, {
  onCaughtError: (error) => console.warn(error),
});
// At once, or an empty page would be painted first.
flushSync(() =>
  root.render(
    <StrictMode>
      <App />
    </StrictMode>,
  ),
);
