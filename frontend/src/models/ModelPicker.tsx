import { Box } from "lucide-react";
import { Menu } from "../design/Menu";
import { useModelChoice } from "./choice";
import { useModels } from "./store";

export function ModelPicker() {
  const models = useModels((state) => state.catalog?.models);
  const { ref, fixed, choose } = useModelChoice();
  if (!models?.length) return null;
  return (
    <Menu
      name="Model"
      icon={Box}
      text={ref || "Choose a model"}
      value={ref}
      disabled={fixed}
      choices={models.map((model) => ({
        value: model.ref,
        text: model.ref,
        detail: model.problem?.message ?? model.endpoint,
      }))}
      onChoose={choose}
    />
  );
}
