// Draws the API's page from its OpenAPI document.
const api = document.getElementById("api");
SwaggerUIBundle({ domNode: api, url: api.dataset.spec, deepLinking: true, validatorUrl: null, defaultModelsExpandDepth: 0 });
