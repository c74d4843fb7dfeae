"""The fixed sentences that nodes say to customers."""

NOT_COVERED = "Our documents do not cover that, and I don't want to guess. A person on our team can help with it."
MODEL_DOWN = "Sorry, I can't answer that just now. Please try again in a few minutes."
DONE_WITHOUT_MODEL = "I have acted on your request, but can't write a full answer just now. No need to ask again."
UNSURE = "I could not find an answer that I am sure of. A person on our team can help with it."
GREETING = "Hello! What can I help you with?"
THANKS = "You're welcome!"
REJECTED = "Your request was not approved."
WITHDRAWN = "You have withdrawn your request."
EXPIRED = "Nobody decided on your request in time, so it has expired. You can ask again."
ALREADY_WAITING = "That request is already waiting for approval. I'll tell you as soon as it is decided."
STILL_WAITING = "Your request is still waiting for approval. I'll tell you here as soon as it is decided."
CANCELLED = "Your request could not be completed, and our team has cancelled it."
CHOOSE = "Please choose one of: {choices}."
UNANSWERED = "I didn't get an answer, so I have stopped here. Write again whenever you like."

REFUSALS = {"reject": REJECTED, "timeout": EXPIRED, "waiting": ALREADY_WAITING}
