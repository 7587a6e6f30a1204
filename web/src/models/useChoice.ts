import { useMutation } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import { useProject } from "../projects/queries";
import { ofModel, refreshModels } from "./queries";

/** An admin's say about a version: put it in use, or end its comparison. */
export function useChoice(number: number) {
  const { id } = useProject();
  return useMutation({
    mutationFn: async (choice: "promote" | "dismiss") => {
      const model = ofModel(id, number);
      if (choice === "promote")
        await unwrap(api.POST("/api/v1/projects/{project_id}/models/{number}/promote", model));
      else await unwrap(api.POST("/api/v1/projects/{project_id}/models/{number}/dismiss", model));
    },
    onSettled: () => refreshModels(id),
  });
}
