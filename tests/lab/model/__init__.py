"""A scripted model behind the APIs of OpenAI, Anthropic and Ollama."""
