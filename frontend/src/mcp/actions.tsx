import { LogIn, Plug } from "lucide-react";
import { lazy } from "react";
import type { Action } from "../palette/action";
import { showSettingsPage } from "../settings/offer";
import { present } from "../shell/modal";

const AuthDialog = lazy(() => import("./AuthDialog"));

export const mcpActions = (project: string): Action[] => [
  { title: "MCP servers", icon: Plug, command: "/mcp", run: () => showSettingsPage("MCP") },
  {
    title: "Sign in to an MCP server…",
    icon: LogIn,
    command: "/mcp-auth",
    run: () => present((close) => <AuthDialog project={project} onClose={close} />),
  },
];
