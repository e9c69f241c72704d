/** The server behind a process's name, as the map and a call's result give it. */
export const serverOf = (holder: string) => /^mcp:(.+)/.exec(holder)?.[1];

/** Whether a tool is a server's, or one of those through which the model reaches them. */
export const isMcpTool = (tool: string) => /^mcp_(_|(call|search|resources)$)/.test(tool);
