import '@vscode/codicons/dist/codicon.css';
import '../../media/styles/base.css';
import '../../media/styles/header.css';
import '../../media/styles/summary.css';
import '../../media/styles/charts.css';
import '../../media/styles/series.css';
import '../../media/styles/inputs.css';
import '../../media/styles/filter.css';
import '../../media/styles/list.css';
import '../../media/styles/detail.css';
import '../../media/styles/trace.css';
import { render } from 'preact';
import { App } from './app';
import { keepSelectAllInPage } from './controls/select-all';

document.addEventListener('keydown', keepSelectAllInPage);
render(<App />, document.getElementById('app') as HTMLElement);
