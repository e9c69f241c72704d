import { StrictMode } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { App } from "./app/App";
import { readModels } from "./models/store";
import { refreshSessions } from "./sessions/store";
import { loadDeferred } from "./shell/deferred";
import { recall } from "./storage/remembered";
import "./design/theme.css";

/** How long the first paint waits for the host. One whole page is sooner than an empty one and then a second. */
const patienceMs = 50;

const answers = Promise.all([readModels(recall("project")), refreshSessions()]);

Promise.race([answers, new Promise((resolve) => setTimeout(resolve, patienceMs))]).then(() => {
  const root = createRoot(document.getElementById("root") as HTMLElement, {
    onCaughtError: (error) => console.warn(error),
  });
  flushSync(() =>
    root.render(
      <StrictMode>
        <App />
      </StrictMode>,
    ),
  );
  requestAnimationFrame(() => setTimeout(loadDeferred));
});
