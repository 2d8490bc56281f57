/* opt_out_words.h - recognises a reply that asks for no more promotions. Any thread. */
#ifndef MESSAGES_POLICY_OPT_OUT_WORDS_H
#define MESSAGES_POLICY_OPT_OUT_WORDS_H

#include "base/json/fields.h"
#include "base/map.h"

#define TWILIO_STOP_WORDS "STOP STOPALL UNSUBSCRIBE CANCEL END QUIT REVOKE OPTOUT"
#define USUAL_OPT_OUT_WORDS "R T TD N 退订 退訂 拒收 " TWILIO_STOP_WORDS

/* Reads `opt_out_words`. The map's keys are as text_fold gives them. */
struct map opt_out_words_read(struct fields *section);

#endif
