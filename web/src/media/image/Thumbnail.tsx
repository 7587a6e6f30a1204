import { ImageOff } from "lucide-react";
import { useState } from "react";
import { imageUrl } from "../../api/client";
import type { SmallProps } from "../medium";
import "./thumbnail.css";

export function Thumbnail({ item: { id }, eager, onOutcome }: SmallProps) {
  const [failedId, setFailedId] = useState<string>();
  return (
    <span className="thumbnail">
      {failedId === id ? (
        <ImageOff />
      ) : (
        <img
          src={imageUrl(id, "thumbnail")}
          alt=""
          draggable={false}
          loading={eager ? "eager" : "lazy"}
          decoding="async"
          onLoad={() => onOutcome?.("shown")}
          onError={() => (setFailedId(id), onOutcome?.("failed"))}
        />
      )}
    </span>
  );
}
