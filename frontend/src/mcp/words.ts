import { McpSource } from "../gen/host/api/apipb/mcp_pb";

export const sources: Record<McpSource, { name: string; about: string }> = {
  [McpSource.UNSPECIFIED]: { name: "", about: "" },
  [McpSource.USER]: { name: "Yours", about: "Holds in every project." },
  [McpSource.SHARED]: { name: ".mcp.json", about: "This project's, which other agents read too." },
  [McpSource.PROJECT]: { name: ".skep/mcp.json", about: "This project's, for Skep alone." },
};

export const count = (n: number, noun: string) => `${n} ${noun}${n === 1 ? "" : "s"}`;
