import { createClient } from "@connectrpc/connect";
import { WorktreesService } from "../gen/host/api/apipb/worktrees_pb";
import { platform } from "../host/client";

export const worktreesClient = createClient(WorktreesService, platform.transport);
