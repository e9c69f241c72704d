import {
  Bot,
  CornerDownRight,
  Dot,
  FoldVertical,
  GitBranch,
  Info,
  type LucideIcon,
  Pin,
  Puzzle,
  User,
  Wrench,
} from "lucide-react";
import { NodeKind } from "../gen/host/api/apipb/tree_pb";

export const kinds: Record<NodeKind, { icon: LucideIcon; name: string }> = {
  [NodeKind.UNSPECIFIED]: { icon: GitBranch, name: "Branch" },
  [NodeKind.USER]: { icon: User, name: "You" },
  [NodeKind.REPLY]: { icon: Bot, name: "Reply" },
  [NodeKind.CALL]: { icon: Wrench, name: "Call" },
  [NodeKind.RESULT]: { icon: CornerDownRight, name: "Result" },
  [NodeKind.COMPACTION]: { icon: FoldVertical, name: "Compaction" },
  [NodeKind.SUMMARY]: { icon: GitBranch, name: "Summary" },
  [NodeKind.PIN]: { icon: Pin, name: "Pin" },
  [NodeKind.NOTE]: { icon: Info, name: "Note" },
  [NodeKind.RUN]: { icon: Dot, name: "Run" },
  [NodeKind.PLUGIN]: { icon: Puzzle, name: "Plugin" },
};
