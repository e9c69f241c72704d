import { McpService } from "../gen/host/api/apipb/mcp_pb";
import { clientOf } from "../host/client";
import { useLive } from "../host/useLive";
import type { Grantee } from "../permissions/useAllow";

export const mcpClient = clientOf(McpService);

/** The servers that hold in a project, and what each is doing. */
export const useMcp = (project: string) => useLive((signal) => mcpClient.getMcp({ project }, { signal }));

export const granteeOf = (project: string, name: string): Grantee => ({
  name,
  allow: (request) => mcpClient.grantMcp({ project, name, ...request }),
  revoke: (permission) => mcpClient.grantMcp({ project, name, permission, revoke: true }),
});
