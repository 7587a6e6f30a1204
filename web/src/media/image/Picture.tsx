import { imageUrl } from "../../api/client";
import type { LargeProps } from "../medium";

export function Picture({ item, onOutcome }: LargeProps) {
  return (
    <img
      className="large-picture"
      src={imageUrl(item.id, "display")}
      alt={item.name ?? ""}
      decoding="sync"
      onLoad={() => onOutcome?.("shown")}
      onError={() => onOutcome?.("failed")}
    />
  );
}

export function HiddenPicture({ id }: { id: string }) {
  return <img hidden src={imageUrl(id, "display")} alt="" />;
}
