import SwaggerUI from "swagger-ui-dist/swagger-ui-es-bundle.js";
import "swagger-ui-dist/swagger-ui.css";

// Without `validatorUrl: null`, Swagger UI asks another host for a badge.
SwaggerUI({ url: "/openapi.json", dom_id: "#root", validatorUrl: null, deepLinking: true });
