/* Puts the parts of the feature together. */
#include "tracking/tracking.h"

#include "jobs/chore.h"
#include "tracking/erasure.h"
#include "tracking/pushes.h"
#include "tracking/review.h"
#include "tracking/routes.h"
#include "tracking/subscribing.h"
#include "tracking/watch.h"

void tracking_init(struct tracking *tracking, const struct tracking_settings *settings,
                   struct messages *messages)
{
    struct jobs *jobs = messages->jobs;

    *tracking = (struct tracking){
        .settings = settings,
        .jobs = jobs,
        .alerts = messages->alerts,
        .messages = messages,
        .review_queue = review_queue(tracking),
    };
    messages->erase_from_parcels = erasure_run;
    jobs_add_builtin(jobs, &tracking->review_queue);
    subscribing_add_queues(tracking);
    chores_add(jobs, (struct chore){ CHORE_WATCH_PARCELS, "@parcels", watch_parcels, tracking });
}

void tracking_add_routes(struct tracking *tracking, struct router *router, struct list *hooks)
{
    router_add(router, scan_routes, tracking);
    router_add(router, register_routes, tracking);
    router_add(router, parcel_query_routes, tracking);
    router_add(router, carrier_routes, tracking);
    router_add(router, code_routes, tracking);
    pushes_add_hooks(tracking, hooks);
}
