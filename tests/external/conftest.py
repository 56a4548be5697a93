from tests.support.agents import model_host, scripted_key

__all__ = ["model_host", "scripted_key"]
