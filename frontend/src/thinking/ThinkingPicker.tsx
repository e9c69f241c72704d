import { Brain } from "lucide-react";
import { Menu } from "../design/Menu";
import { ThinkingLevel } from "../gen/sdk/pb/provider_pb";
import { useModelChoice } from "../models/choice";
import { useThinkingChoice } from "./choice";

export const levelNames: Record<ThinkingLevel, string> = {
  [ThinkingLevel.UNSPECIFIED]: "Auto",
  [ThinkingLevel.OFF]: "Off",
  [ThinkingLevel.MINIMAL]: "Minimal",
  [ThinkingLevel.LOW]: "Low",
  [ThinkingLevel.MEDIUM]: "Medium",
  [ThinkingLevel.HIGH]: "High",
  [ThinkingLevel.XHIGH]: "Extra high",
  [ThinkingLevel.MAX]: "Most",
};

export function ThinkingPicker() {
  const levels = useModelChoice().model?.levels;
  const { level, kept, fixed, choose } = useThinkingChoice();
  if (!levels?.length) return null;
  // A session that has a level can change it, but not give it back.
  const offered = kept ? levels : [ThinkingLevel.UNSPECIFIED, ...levels];
  return (
    <Menu
      name="Level"
      brief
      icon={Brain}
      text={`Thinking: ${offered.includes(level) ? "" : "nearest to "}${levelNames[level].toLowerCase()}`}
      value={String(level)}
      disabled={fixed}
      choices={offered.map((one) => ({
        value: String(one),
        text: levelNames[one],
        detail: one ? "" : "As your settings say, or else the model's own",
      }))}
      onChoose={(value) => choose(Number(value))}
    />
  );
}
