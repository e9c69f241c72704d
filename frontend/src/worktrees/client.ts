import { WorktreesService } from "../gen/host/api/apipb/worktrees_pb";
import { clientOf } from "../host/client";

export const worktreesClient = clientOf(WorktreesService);
