import { ImageOff } from "lucide-react";
import { useState } from "react";
import { imageUrl } from "../api/client";
import "./thumbnail.css";

export function Thumbnail({ imageId, eager }: { imageId: string; eager?: boolean }) {
  const [failedId, setFailedId] = useState<string>();
  return (
    <span className="thumbnail">
      {failedId === imageId ? (
        <ImageOff />
      ) : (
        <img
          src={imageUrl(imageId, "thumbnail")}
          alt=""
          draggable={false}
          loading={eager ? "eager" : "lazy"}
          decoding="async"
          onError={() => setFailedId(imageId)}
        />
      )}
    </span>
  );
}
